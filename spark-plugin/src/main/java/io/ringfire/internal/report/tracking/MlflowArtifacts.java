package io.ringfire.internal.report.tracking;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.compat.Folder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;

/** Where a run's files go: through the server, or else straight to the store that it names. */
record MlflowArtifacts(MlflowClient client, Configuration hadoop, String root) {
    private static final String PROXY_SCHEME = "mlflow-artifacts:";
    private static final String PROXY_API = "/api/2.0/mlflow-artifacts/artifacts";

    /** {@code contents} fills a folder with files. */
    void write(String name, Consumer<Folder> contents) throws IOException {
        if (!root.startsWith(PROXY_SCHEME) && !root.matches("https?://.*")) {
            contents.accept(Folder.at(hadoop, hadoopPath(root)).child(name));
            return;
        }
        Path staged = Files.createTempDirectory("ringfire-mlflow-");
        Folder folder = Folder.at(hadoop, "file:" + staged);
        try (Resources cleanUp = new Resources()) {
            cleanUp.own(folder::delete);
            contents.accept(folder);
            for (String file : folder.names()) {
                client.put(URI.create(httpRoot() + "/" + name + "/" + file), staged.resolve(file));
            }
        }
    }

    private String httpRoot() {
        if (!root.startsWith(PROXY_SCHEME)) {
            return root;
        }
        URI named = URI.create(root);
        URI server = client.server();
        String authority = named.getRawAuthority() == null ? server.getRawAuthority() : named.getRawAuthority();
        return server.getScheme() + "://" + authority + server.getRawPath() + PROXY_API + named.getRawPath();
    }

    /** To MLflow a bare path is a local one, and a file URI has escapes. Hadoop calls S3 "s3a". */
    static String hadoopPath(String uri) {
        if (uri.startsWith("file:")) {
            return "file:" + URI.create(uri.replace(" ", "%20")).getPath();
        }
        return uri.startsWith("/") ? "file:" + uri : uri.replaceFirst("^s3://", "s3a://");
    }
}
