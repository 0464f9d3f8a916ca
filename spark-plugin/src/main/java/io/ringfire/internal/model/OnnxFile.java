package io.ringfire.internal.model;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.Protobuf;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.onnx.OnnxExport;
import io.ringfire.internal.onnx.OnnxGraph;
import java.io.BufferedOutputStream;
import java.util.HashMap;
import java.util.Map;

/** A model as one ONNX file. Its metadata has the class names, and how to prepare each input. */
public record OnnxFile(OnnxGraph graph, Map<String, String> metadata) {
    public static OnnxFile of(TrainedModel model) {
        ModelSpec spec = model.spec();
        ObjectNode document = Json.parse(spec.toJson(), TrainedModel.SPEC_FILE);
        Map<String, String> metadata = new HashMap<>();
        metadata.put("inputs", Json.write(document.get("inputs")));
        if (spec.task() instanceof Task.Regression regression) {
            return new OnnxFile(OnnxExport.regressor(model.forScoring(), regression.labels()), metadata);
        }
        metadata.put("classes", Json.write(spec.classes()));
        return new OnnxFile(OnnxExport.classifier(model.forScoring()), metadata);
    }

    /** Refuses a folder, and unless {@code overwrite} a file that exists. {@code remedy} says how to ask for that. */
    public static void requireFree(Folder file, boolean overwrite, String remedy) {
        require(!file.isFolder(), "%s is a folder; name the file to write", file);
        require(overwrite || !file.exists(), "%s exists; %s to replace it, or choose another file", file, remedy);
        file.parent().requireWritable("choose another file");
    }

    /** Returns its size in bytes. */
    public long write(Folder file) {
        Protobuf contents = graph.toModel(metadata);
        file.parent().write(file.path().getName(), out -> {
            BufferedOutputStream buffered = new BufferedOutputStream(out);
            contents.writeTo(buffered);
            buffered.flush();
        });
        return contents.size();
    }
}
