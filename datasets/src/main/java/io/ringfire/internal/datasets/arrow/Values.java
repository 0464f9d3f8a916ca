package io.ringfire.internal.datasets.arrow;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.datasets.arrow.Encoding.Kind;
import io.ringfire.internal.datasets.arrow.ValueType.Scalar;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One field of one record batch. Lengths and offsets are checked when it is made, views and indices as they are read. */
final class Values {
    private static final int INLINE_BYTES = 12;
    private static final int PREFIX_BYTES = 4;

    private final Encoding field;
    private final int length;
    private final boolean hasNulls;
    private final List<ByteBuffer> buffers;
    private final List<Values> children;
    private final Dictionaries dictionaries;

    /** What one row may still take. Views and dictionaries repeat values, so a small batch can describe a vast row. */
    static final class Budget {
        private long spent;

        void spend(long bytes) {
            spent += bytes;
            ArrowFormatException.limited("the size of the row", spent, ArrowLimits.MAX_ROW_BYTES);
        }
    }

    Values(
            Encoding field,
            int length,
            long nulls,
            List<ByteBuffer> buffers,
            List<Values> children,
            Dictionaries dictionaries) {
        this.field = field;
        this.length = length;
        this.hasNulls = nulls != 0 && field.kind() != Kind.NULL;
        this.buffers = buffers;
        this.children = children;
        this.dictionaries = dictionaries;
        if (hasNulls) {
            need(0, (length + 7L) / 8);
            int counted = length - BitSet.valueOf(buffers.get(0)).get(0, length).cardinality();
            // A negative count means that the writer did not count.
            if (nulls > 0 && counted != nulls) {
                throw damaged("declares %s nulls but has %s".formatted(nulls, counted));
            }
        }
        long slots = (long) length * field.width();
        switch (field.kind()) {
            case BITS -> need(1, (length + 7L) / 8);
            case FIXED, VIEW, DICTIONARY -> need(1, slots);
            case BYTES -> checkOffsets(buffers.get(2).limit());
            case LIST -> checkOffsets(children.get(0).length);
            case LIST_VIEW -> {
                need(1, slots);
                need(2, slots);
            }
            case FIXED_LIST -> checkRange(0, slots, children.get(0).length);
            case STRUCT -> children.forEach(child -> checkRange(0, length, child.length));
            case NULL, SPARSE_UNION, DENSE_UNION, RUNS -> {}
        }
    }

    private ArrowFormatException damaged(String what) {
        return ArrowFormatException.damaged("column '" + field.column() + "' " + what);
    }

    private void need(int buffer, long bytes) {
        if (buffers.get(buffer).limit() < bytes) {
            throw damaged("has a buffer of %s bytes where %s values need %s"
                    .formatted(buffers.get(buffer).limit(), length, bytes));
        }
    }

    private void checkRange(long start, long count, int available) {
        if (start < 0 || count < 0 || start > available || count > available - start) {
            throw damaged("has offset %s and length %s in data of length %s".formatted(start, count, available));
        }
    }

    private void checkOffsets(int available) {
        if (length > 0) {
            need(1, (length + 1L) * field.width());
        }
        for (int i = 0; i < length; i++) {
            checkRange(signed(1, i), signed(1, i + 1) - signed(1, i), available);
        }
    }

    private boolean bit(int buffer, int index) {
        return (buffers.get(buffer).get(index >>> 3) >> (index & 7) & 1) != 0;
    }

    private long signed(int buffer, int index) {
        ByteBuffer data = buffers.get(buffer);
        return switch (field.width()) {
            case 1 -> data.get(index);
            case 2 -> data.getShort(index * 2);
            case 4 -> data.getInt(index * 4);
            default -> data.getLong(index * 8);
        };
    }

    private long unsigned(int index) {
        return signed(1, index) & (-1L >>> (Long.SIZE - 8 * field.width()));
    }

    @Nullable
    Object get(int index, Budget budget) {
        if (hasNulls && !bit(0, index)) {
            return null;
        }
        return switch (field.kind()) {
            case NULL -> null;
            case BITS -> bit(1, index);
            case FIXED -> fixed(index, budget);
            case BYTES -> bytes(buffers.get(2), signed(1, index), signed(1, index + 1) - signed(1, index), budget);
            case VIEW -> view(index, budget);
            case LIST -> list(signed(1, index), signed(1, index + 1) - signed(1, index), budget);
            case LIST_VIEW -> list(signed(1, index), signed(2, index), budget);
            case FIXED_LIST -> list((long) index * field.width(), field.width(), budget);
            case STRUCT -> row(children, index, budget);
            case DICTIONARY -> dictionaries.get(field, dictionaryIndex(index), budget);
            case SPARSE_UNION, DENSE_UNION, RUNS ->
                throw new IllegalStateException(field.column() + " should have been refused");
        };
    }

    static List<@Nullable Object> row(List<Values> columns, int index, Budget budget) {
        budget.spend((long) columns.size() * ArrowLimits.VALUE_BYTES);
        List<@Nullable Object> row = new ArrayList<>(columns.size());
        for (Values column : columns) {
            row.add(column.get(index, budget));
        }
        return row;
    }

    private long dictionaryIndex(int index) {
        return switch ((Scalar) field.children().get(0).type()) {
            case UINT8, UINT16, UINT32, UINT64 -> unsigned(index);
            default -> signed(1, index);
        };
    }

    private Object list(long start, long count, Budget budget) {
        Values elements = children.get(0);
        checkRange(start, count, elements.length);
        budget.spend(count * ArrowLimits.VALUE_BYTES);
        boolean map = field.type() instanceof ValueType.MapOf;
        List<@Nullable Object> list = new ArrayList<>((int) count);
        for (int i = 0; i < count; i++) {
            Object element = elements.get((int) start + i, budget);
            list.add(map ? entry(element) : element);
        }
        return list;
    }

    private Object entry(@Nullable Object element) {
        if (!(element instanceof List<?> pair) || pair.get(0) == null) {
            throw damaged("has a null key");
        }
        return new AbstractMap.SimpleImmutableEntry<>(pair.get(0), pair.get(1));
    }

    private Object view(int index, Budget budget) {
        ByteBuffer views = buffers.get(1);
        int at = index * field.width();
        int size = views.getInt(at);
        if (size <= INLINE_BYTES) {
            return bytes(views, at + 4L, size, budget);
        }
        int source = views.getInt(at + 8);
        int offset = views.getInt(at + 12);
        if (source < 0 || source >= buffers.size() - 2) {
            throw damaged("has a view into buffer %s of %s".formatted(source, buffers.size() - 2));
        }
        ByteBuffer data = buffers.get(2 + source);
        checkRange(offset, size, data.limit());
        if (!data.slice(offset, PREFIX_BYTES).equals(views.slice(at + 4, PREFIX_BYTES))) {
            throw damaged("has a view whose prefix differs from its data");
        }
        return bytes(data, offset, size, budget);
    }

    private Object bytes(ByteBuffer data, long start, long count, Budget budget) {
        checkRange(start, count, data.limit());
        budget.spend(count);
        if (field.type() != Scalar.STRING) {
            byte[] copy = new byte[(int) count];
            data.get((int) start, copy);
            return copy;
        }
        try {
            return UTF_8.newDecoder()
                    .decode(data.slice((int) start, (int) count))
                    .toString();
        } catch (CharacterCodingException e) {
            throw damaged("has text that is not UTF-8");
        }
    }

    private Object fixed(int index, Budget budget) {
        if (field.type() instanceof Scalar scalar) {
            return scalar(scalar, index);
        }
        byte[] bytes = (byte[]) bytes(buffers.get(1), (long) index * field.width(), field.width(), budget);
        if (field.type() instanceof ValueType.Decimal decimal) {
            byte[] bigEndian = new byte[bytes.length];
            for (int i = 0; i < bytes.length; i++) {
                bigEndian[i] = bytes[bytes.length - 1 - i];
            }
            return new BigDecimal(new BigInteger(bigEndian), decimal.scale());
        }
        return bytes;
    }

    private Object scalar(Scalar type, int index) {
        long bits = signed(1, index);
        return switch (type) {
            case INT8 -> Byte.valueOf((byte) bits);
            case INT16 -> Short.valueOf((short) bits);
            case INT32 -> Integer.valueOf((int) bits);
            case INT64 -> Long.valueOf(bits);
            case UINT8 -> Short.valueOf((short) unsigned(index));
            case UINT16 -> Integer.valueOf((int) unsigned(index));
            case UINT32 -> Long.valueOf(unsigned(index));
            case UINT64 -> new BigDecimal(Long.toUnsignedString(bits));
            case FLOAT16 -> Float.valueOf(half((int) bits));
            case FLOAT32 -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case FLOAT64 -> Double.valueOf(Double.longBitsToDouble(bits));
            case DATE -> LocalDate.ofEpochDay(field.width() == 4 ? bits : Math.floorDiv(bits, 86_400_000L));
            case TIMESTAMP -> instant(bits);
            case LOCAL_TIMESTAMP -> LocalDateTime.ofInstant(instant(bits), ZoneOffset.UTC);
            case NULL, BOOLEAN, STRING, BINARY -> throw new IllegalStateException(type + " has no fixed width");
        };
    }

    private Instant instant(long ticks) {
        long perSecond = field.parameter();
        return Instant.ofEpochSecond(
                Math.floorDiv(ticks, perSecond), Math.floorMod(ticks, perSecond) * (1_000_000_000 / perSecond));
    }

    private static float half(int bits) {
        int exponent = (bits >> 10) & 31;
        int fraction = bits & 1023;
        float magnitude = switch (exponent) {
            case 0 -> Math.scalb((float) fraction, -24);
            case 31 -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
            default -> Math.scalb((float) (1024 + fraction), exponent - 25);
        };
        return (bits & 0x8000) == 0 ? magnitude : -magnitude;
    }
}
