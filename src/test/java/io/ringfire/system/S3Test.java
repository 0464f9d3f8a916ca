package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.cli.Main;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's S3A client against MinIO, on loopback. */
@Tag("cluster")
@Tag("long")
class S3Test {
    private static final String KEY = "test-key";

    @TempDir
    Path scratch;

    private int port;

    private Command.Result ringfire(Object... arguments) throws Exception {
        return Command.of(
                        Build.JAVA,
                        "@" + Build.ROOT.resolve("bin/jvm.options"),
                        Build.QUICK_START,
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        List.of(arguments),
                        Stream.of(
                                        "endpoint=http://127.0.0.1:" + port,
                                        "endpoint.region=us-east-1",
                                        "path.style.access=true",
                                        "access.key=" + KEY,
                                        "secret.key=" + KEY,
                                        "aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider")
                                .map(setting -> List.of("--conf", "spark.hadoop.fs.s3a." + setting))
                                .toList())
                .with("AWS_EC2_METADATA_DISABLED", true)
                .run();
    }

    @Test
    void stagingCheckpointsModelsAndExportsLieInABucketAndCanBeReplaced() throws Exception {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Path bucket = Files.createDirectories(scratch.resolve("minio/bucket"));
        Command server = Command.of(
                        Build.tool("RINGFIRE_MINIO"),
                        "server",
                        "--address",
                        "127.0.0.1:" + port,
                        "--certs-dir",
                        scratch.resolve("certs"),
                        bucket.getParent())
                .with("MINIO_ROOT_USER", KEY)
                .with("MINIO_ROOT_PASSWORD", KEY)
                .with("MINIO_UPDATE", "off")
                .with("MINIO_BROWSER", "off")
                .start();
        try {
            Await.until(
                    "MinIO listens",
                    Duration.ofMinutes(1),
                    () -> server.errSoFar().contains("API:"));
            Path data = Samples.cifarFile(scratch.resolve("data.bin"), 45);
            List<Object> train = List.of(
                    "train",
                    "--data",
                    data,
                    "--batch-size",
                    17,
                    "--workers",
                    2,
                    "--device",
                    "cpu",
                    "--schedule",
                    "constant");
            List<Object> onS3 = List.of(
                    train, "--conf", "spark.ringfire.stagingDir=s3a://bucket/staging", "--out", "s3a://bucket/run");
            ringfire(train, "--epochs", 2, "--out", scratch.resolve("local")).json();
            ringfire(onS3, "--epochs", 3).json();
            ringfire(onS3, "--epochs", 1, "--overwrite").json();
            Command.Result resumed = ringfire(onS3, "--epochs", 2, "--resume");
            assertThat(resumed.json().get("steps").asInt()).isEqualTo(6);
            assertThat(resumed.err()).contains("Resuming after step 3");

            List<Object> export = List.of("export", "--model", "s3a://bucket/run", "--out", "s3a://bucket/model.onnx");
            ringfire(export).json();
            ringfire(export, "--overwrite").json();
            ringfire("predict", "--data", data, "--model", "s3a://bucket/run", "--out", scratch.resolve("s3.csv"))
                    .json();
            ringfire(
                            "predict",
                            "--data",
                            data,
                            "--model",
                            scratch.resolve("local"),
                            "--out",
                            scratch.resolve("local.csv"))
                    .json();
            assertThat(scratch.resolve("s3.csv")).hasSameBinaryContentAs(scratch.resolve("local.csv"));
            try (Stream<Path> objects = Files.walk(bucket)) {
                assertThat(objects.map(Path::toString))
                        .anyMatch(name -> name.contains("model.onnx"))
                        .noneMatch(name -> name.matches(".*(ringfire-staging|_unfinished|_running).*"));
            }
        } finally {
            server.process().destroyForcibly();
            server.finish();
        }
    }
}
