package io.ringfire.internal.reference;

import io.ringfire.internal.testing.TorchFixture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The reference in fp64 against PyTorch in fp64, tensor by tensor. */
class PyTorchAgreementTest {
    @ParameterizedTest(name = "{0} on {1} ranks, channels padded to {2}")
    @CsvSource({
        "lenet, 1, 1",
        "lenet, 3, 4",
        "resnet9, 2, 1",
        "resnet18-cifar, 1, 1",
        "resnet18-cifar, 3, 1",
        "smooth, 1, 1",
        "smooth, 3, 8",
        "sequences, 1, 1",
        "sequences, 3, 8",
        "groups, 1, 1",
        "groups, 3, 4"
    })
    void fiveStepsAgree(String name, int ranks, int alignment) {
        TorchFixture.stored(name).assertReferenceAgrees(ranks, alignment);
    }

    @ParameterizedTest
    @MethodSource("io.ringfire.internal.testing.TorchMethods#names")
    void eachWayToTrainAgrees(String name) {
        TorchFixture fixture = TorchFixture.method(name);
        fixture.assertReferenceAgrees(1, 1);
        fixture.assertReferenceAgrees(3, 8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lenet", "resnet9", "resnet18-cifar", "smooth", "sequences", "groups"})
    void freshWeightsHaveTheSameSpread(String name) {
        TorchFixture.stored(name).assertFreshWeightsSpreadAlike();
    }

    @ParameterizedTest
    @MethodSource("io.ringfire.internal.testing.GeneralCases#names")
    void eachGeneralCaseAgreesOnOneAndThreeRanksAndOnTwoStages(String name) {
        TorchFixture fixture = TorchFixture.general(name);
        fixture.assertReferenceAgrees(1, 1);
        fixture.assertReferenceAgrees(3, 4);
        fixture.assertStagesAgree(2, 4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"unet", "pixels", "tokens"})
    void freshWeightsOfTheGeneralLayersHaveTheSameSpread(String name) {
        TorchFixture.general(name).assertFreshWeightsSpreadAlike();
    }
}
