package io.ringfire.internal.common;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a record component that {@link Json} may find missing: it then reads as null, or as false. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface MayBeAbsent {
    /** A JSON literal that a missing field reads as instead. A field of that value is not written. */
    String otherwise() default "";
}
