package io.ringfire.internal.datasets;

import java.util.List;
import java.util.Optional;

/** The two binary formats. A record is its label bytes, the finest last, then the red, green and blue planes. */
enum CifarKind {
    CIFAR_10("CIFAR-10", "cifar-10-batches-bin", "batches.meta.txt"),
    CIFAR_100("CIFAR-100", "cifar-100-binary", "fine_label_names.txt");

    static final int PIXEL_BYTES = 3 * 32 * 32;

    private static final List<String> NAMES_10 =
            List.of("airplane automobile bird cat deer dog frog horse ship truck".split(" "));
    private static final List<String> NAMES_100 = List.of("""
            apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus butterfly camel can
            castle caterpillar cattle chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur dolphin
            elephant flatfish forest fox girl hamster house kangaroo keyboard lamp lawn_mower leopard lion lizard
            lobster man maple_tree motorcycle mountain mouse mushroom oak_tree orange orchid otter palm_tree pear
            pickup_truck pine_tree plain plate poppy porcupine possum rabbit raccoon ray road rocket rose sea seal shark
            shrew skunk skyscraper snail snake spider squirrel streetcar sunflower sweet_pepper table tank telephone
            television tiger tractor train trout tulip turtle wardrobe whale willow_tree wolf woman worm
            """.split("\\s+"));

    private final String title;
    private final String folder;
    private final String namesFile;

    CifarKind(String title, String folder, String namesFile) {
        this.title = title;
        this.folder = folder;
        this.namesFile = namesFile;
    }

    /** The folder that the official archive unpacks to. */
    String folder() {
        return folder;
    }

    String namesFile() {
        return namesFile;
    }

    List<String> standardNames() {
        return this == CIFAR_10 ? NAMES_10 : NAMES_100;
    }

    /** The official files: the training batches, then the test batch. */
    List<String> batches() {
        return this == CIFAR_10
                ? List.of(
                        "data_batch_1.bin",
                        "data_batch_2.bin",
                        "data_batch_3.bin",
                        "data_batch_4.bin",
                        "data_batch_5.bin",
                        "test_batch.bin")
                : List.of("train.bin", "test.bin");
    }

    int labelBytes() {
        return this == CIFAR_10 ? 1 : 2;
    }

    int recordBytes() {
        return labelBytes() + PIXEL_BYTES;
    }

    /** What is wrong with the labels of the record at offset, if anything. */
    Optional<String> labelProblem(byte[] records, int offset) {
        int label = records[offset + labelBytes() - 1] & 0xFF;
        int classes = standardNames().size();
        if (label >= classes) {
            return Optional.of("label %s, but %s labels run from 0 to %s".formatted(label, title, classes - 1));
        }
        int coarse = records[offset] & 0xFF;
        if (this == CIFAR_100 && coarse >= 20) {
            return Optional.of("coarse label %s, but those of %s run from 0 to 19".formatted(coarse, title));
        }
        return Optional.empty();
    }

    @Override
    public String toString() {
        return title;
    }
}
