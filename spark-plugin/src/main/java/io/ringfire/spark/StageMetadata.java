package io.ringfire.spark;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.compat.Folder;
import java.util.Optional;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/** The one line of JSON by which Spark ML knows a saved stage: its class, its uid and the params that were set. */
record StageMetadata(String uid, JsonObject params) {
    private static final String FOLDER = "metadata";
    private static final String FILE = "part-00000";

    static void write(Params stage, Folder folder, String sparkVersion) {
        JsonObject params = new JsonObject();
        for (Param<?> param : stage.params()) {
            if (stage.isSet(param)) {
                params.add(param.name(), JsonParser.parseString(encode(stage, param)));
            }
        }
        JsonObject metadata = new JsonObject();
        metadata.addProperty("class", stage.getClass().getName());
        metadata.addProperty("timestamp", System.currentTimeMillis());
        metadata.addProperty("sparkVersion", sparkVersion);
        metadata.addProperty("uid", stage.uid());
        metadata.add("paramMap", params);
        metadata.add("defaultParamMap", new JsonObject());
        folder.child(FOLDER).writeText(FILE, Json.write(metadata) + "\n");
    }

    private static <T> String encode(Params stage, Param<T> param) {
        return param.jsonEncode(stage.getOrDefault(param));
    }

    /** Empty for a folder that Spark ML did not write. */
    static Optional<StageMetadata> read(Folder folder, Class<?> type) {
        if (!folder.child(FOLDER).has(FILE)) {
            return Optional.empty();
        }
        String what = folder.child(FOLDER).child(FILE).toString();
        JsonObject metadata = Json.parse(folder.child(FOLDER).readText(FILE), what);
        BadInputException.require(
                metadata.has("class") && metadata.has("uid") && metadata.has("paramMap"),
                "%s is not Spark ML's metadata",
                what);
        String stored = metadata.get("class").getAsString();
        BadInputException.require(
                stored.equals(type.getName()), "%s holds a %s, not a %s", folder, stored, type.getName());
        return Optional.of(new StageMetadata(metadata.get("uid").getAsString(), metadata.getAsJsonObject("paramMap")));
    }

    <P extends Params> P applyTo(P stage) {
        params.entrySet().forEach(entry -> {
            BadInputException.require(
                    stage.hasParam(entry.getKey()),
                    "the saved param '%s' is not one that this Ringfire knows; upgrade Ringfire",
                    entry.getKey());
            Param<Object> param = stage.getParam(entry.getKey());
            stage.set(param, param.jsonDecode(Json.write(entry.getValue())));
        });
        return stage;
    }
}
