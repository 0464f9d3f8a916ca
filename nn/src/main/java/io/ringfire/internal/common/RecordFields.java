package io.ringfire.internal.common;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.deser.std.NumberDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.ser.BeanPropertyWriter;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells Jackson that each component of a record is required, unless it is marked {@link MayBeAbsent}. */
final class RecordFields extends SimpleModule {
    /** A reader with this attribute accepts numbers that are not finite. */
    static final String ANY_DOUBLE = "any double";

    RecordFields() {
        setDeserializerModifier(new BeanDeserializerModifier() {
            @Override
            public JsonDeserializer<?> modifyDeserializer(
                    DeserializationConfig config, BeanDescription type, JsonDeserializer<?> plain) {
                return type.getBeanClass().isRecord() && type.findJsonValueAccessor() == null
                        ? new Checked(plain)
                        : plain;
            }
        });
        setSerializerModifier(new BeanSerializerModifier() {
            @Override
            public List<BeanPropertyWriter> changeProperties(
                    SerializationConfig config, BeanDescription type, List<BeanPropertyWriter> fields) {
                fields.replaceAll(field ->
                        defaultOf(field.getAnnotation(MayBeAbsent.class)).isEmpty() ? field : new UnlessDefault(field));
                return fields;
            }
        });
        addDeserializer(double.class, new Finite(double.class, 0.0));
        addDeserializer(Double.class, new Finite(Double.class, null));
    }

    private static String defaultOf(@Nullable MayBeAbsent absent) {
        return absent == null ? "" : absent.otherwise();
    }

    private static final class Checked extends DelegatingDeserializer {
        Checked(JsonDeserializer<?> plain) {
            super(plain);
        }

        @Override
        protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> plain) {
            return new Checked(plain);
        }

        @Override
        public Object deserialize(JsonParser in, DeserializationContext context) throws IOException {
            if (!(context.readTree(in) instanceof ObjectNode object)) {
                return context.reportInputMismatch(handledType(), "not an object");
            }
            RecordComponent[] components = handledType().getRecordComponents();
            if (context.isEnabled(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)) {
                List<String> known =
                        Arrays.stream(components).map(RecordComponent::getName).toList();
                object.fieldNames()
                        .forEachRemaining(key ->
                                require(known.contains(key), "unknown field \"%s\"; the fields are %s", key, known));
            }
            for (RecordComponent component : components) {
                String name = component.getName();
                if (!object.hasNonNull(name)) {
                    MayBeAbsent absent = component.getAccessor().getAnnotation(MayBeAbsent.class);
                    require(absent != null, "the field \"%s\" is missing", name);
                    object.remove(name);
                    if (!defaultOf(absent).isEmpty()) {
                        object.set(name, Json.parseValue(defaultOf(absent), name));
                    }
                }
            }
            try (JsonParser checked = object.traverse(in.getCodec())) {
                checked.nextToken();
                return super.deserialize(checked, context);
            }
        }
    }

    /** Jackson's own would read "NaN", and 1e999 as an infinity. */
    private static final class Finite extends NumberDeserializers.DoubleDeserializer {
        Finite(Class<Double> type, @Nullable Double absent) {
            super(type, absent);
        }

        @Override
        public Double deserialize(JsonParser in, DeserializationContext context) throws IOException {
            if (context.getAttribute(ANY_DOUBLE) != null) {
                return super.deserialize(in, context);
            }
            if (in.currentToken().isNumeric() && Double.isFinite(in.getDoubleValue())) {
                return in.getDoubleValue();
            }
            return context.reportInputMismatch(Double.class, "not a finite number");
        }
    }

    private static final class UnlessDefault extends BeanPropertyWriter {
        UnlessDefault(BeanPropertyWriter plain) {
            super(plain);
        }

        @Override
        public void serializeAsField(Object owner, JsonGenerator out, SerializerProvider provider) throws Exception {
            if (!Json.write(get(owner)).equals(defaultOf(getAnnotation(MayBeAbsent.class)))) {
                super.serializeAsField(owner, out, provider);
            }
        }
    }
}
