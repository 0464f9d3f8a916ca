package io.ringfire.nn;

import static io.ringfire.internal.common.BadInputException.require;

/** BERT and the vision transformer as classifiers, under the weight names of Hugging Face's transformers. */
record TransformerLayers(int width, int depth, int heads) {
    private static final double DEVIATION = 0.02;
    private static final double EPSILON = 1e-12;
    private static final int BERT_POSITIONS = 512;

    TransformerLayers {
        require(
                depth >= 1 && heads >= 1 && width >= heads && width % heads == 0,
                "a transformer needs 1 or more layers and heads, and a width that divides into the heads, not %d, %d and %d",
                depth,
                heads,
                width);
    }

    Network bert(int vocabulary, double dropout) {
        Tensor ids = Tensor.ids("tokens");
        Tensor real = Tensor.constant(0).lessThan(ids);
        Block drop = Layers.dropout(dropout);
        Tensor positions = ids.positions(0);
        Tensor x = ids.apply("bert.embeddings.word_embeddings", Layers.embedding(vocabulary, width, DEVIATION))
                .plus(positions
                        .apply(
                                "bert.embeddings.position_embeddings",
                                Layers.embedding(BERT_POSITIONS, width, DEVIATION))
                        .plus(Tensor.constant(0)
                                .apply("bert.embeddings.token_type_embeddings", Layers.embedding(2, width, DEVIATION))))
                .apply("bert.embeddings.LayerNorm", Layers.layerNorm(EPSILON))
                .apply("bert.embeddings.dropout", drop);
        Attention attention = Layers.attention(width, heads).dropout(dropout).mask(real);
        for (int i = 0; i < depth; i++) {
            String layer = "bert.encoder.layer." + i;
            x = attend(layer + ".attention.self", attention, x)
                    .apply(layer + ".attention.output.dense", linear(width))
                    .apply(layer + ".attention.output.dropout", drop)
                    .plus(x)
                    .apply(layer + ".attention.output.LayerNorm", Layers.layerNorm(EPSILON));
            x = feedForward(layer, x)
                    .apply(layer + ".output.dropout", drop)
                    .plus(x)
                    .apply(layer + ".output.LayerNorm", Layers.layerNorm(EPSILON));
        }
        return Network.of(x.slice(0, 0, 1)
                .reshape(-1)
                .apply("bert.pooler.dense", linear(width))
                .tanh()
                .apply("dropout", drop)
                .apply("classifier", Layers.linearToClasses().normalInit(DEVIATION)));
    }

    Network vit(int side, int patch) {
        Tensor patches = Tensor.input("image", 3, side, side)
                .apply(
                        "vit.embeddings.patch_embeddings.projection",
                        Layers.conv2d(width, patch).stride(patch))
                .reshape(width, -1)
                .permute(1, 0);
        int tokens = patches.shape().orElseThrow().get(0) + 1;
        Tensor x = Tensor.parameter("vit.embeddings.cls_token", DEVIATION, 1, 1, width)
                .reshape(1, width)
                .concatenate("vit.embeddings.tokens", 0, patches)
                .plus(Tensor.parameter("vit.embeddings.position_embeddings", DEVIATION, 1, tokens, width)
                        .reshape(tokens, width));
        for (int i = 0; i < depth; i++) {
            String layer = "vit.encoder.layer." + i;
            x = attend(
                            layer + ".attention.attention",
                            Layers.attention(width, heads),
                            x.apply(layer + ".layernorm_before", Layers.layerNorm(EPSILON)))
                    .apply(layer + ".attention.output.dense", linear(width))
                    .add(layer + ".attention", x);
            x = feedForward(layer, x.apply(layer + ".layernorm_after", Layers.layerNorm(EPSILON)))
                    .add(layer, x);
        }
        return Network.of(x.slice(0, 0, 1)
                .reshape(-1)
                .apply("vit.layernorm", Layers.layerNorm(EPSILON))
                .apply("classifier", Layers.linearToClasses().normalInit(DEVIATION)));
    }

    private Tensor attend(String name, Attention attention, Tensor x) {
        return attention.attend(
                name,
                x.apply(name + ".query", linear(width)),
                x.apply(name + ".key", linear(width)),
                x.apply(name + ".value", linear(width)));
    }

    private Tensor feedForward(String layer, Tensor x) {
        return x.apply(layer + ".intermediate.dense", linear(4 * width))
                .apply(layer + ".intermediate.gelu", Layers.gelu())
                .apply(layer + ".output.dense", linear(width));
    }

    private static Block linear(int units) {
        return Layers.linear(units).normalInit(DEVIATION);
    }
}
