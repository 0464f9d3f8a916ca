package io.ringfire.internal.data;

import io.ringfire.internal.graph.Scaling;
import io.ringfire.nn.Augmentation;
import java.util.List;

/** How torchvision's pretrained networks have their images prepared. */
public final class ImageNet {
    public static final int RESIZE_SIZE = 256;
    public static final int CROP_SIZE = 224;
    public static final String SCALING_NAME = "imagenet";
    public static final Augmentation AUGMENTATION =
            Augmentation.none().withResizedCrop(0.08).withFlip(true);

    /** Of pixel bytes. */
    public static final Scaling SCALING =
            new Scaling(List.of(255 * 0.485, 255 * 0.456, 255 * 0.406), List.of(255 * 0.229, 255 * 0.224, 255 * 0.225));

    private ImageNet() {}
}
