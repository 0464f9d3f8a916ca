package io.ringfire.internal.cuda.kernel;

import static java.util.stream.Collectors.joining;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.View;
import java.util.List;

/**
 * How a thread moves its lanes of a view: as {@code packs} instructions of {@code width} elements. The code finds the
 * point in the variables {@code n}, {@code h}, {@code w} and {@code c}, and its position in the domain in {@code p}.
 *
 * @param offset the C++ for the part of the index that does not depend on the channel; empty if there is none
 */
record VectorAccess(View view, String offset, int width, int packs) {
    static final int PACK_BYTES = 16;

    private record Term(String coordinate, int size, View.Walk walk) {
        boolean moves() {
            return walk.stride() != 0 && walk.offset(0) != walk.offset(size - 1);
        }
    }

    /** {@code address} is where the view's slice starts; only its alignment matters. */
    static VectorAccess of(View view, Domain domain, int lanes, long address) {
        List<Term> terms = List.of(
                new Term("w", domain.w(), view.w()),
                new Term("h", domain.h(), view.h()),
                new Term("n", domain.n(), view.n()));
        int bytes = view.slice().type().bytes();
        long multiples = lanes | PACK_BYTES / bytes | address / bytes;
        for (Term term : terms) {
            multiples |= term.moves() ? term.walk().stride() : term.walk().offset(0);
        }
        int width = view.channelStride() == 1 ? (int) Long.lowestOneBit(multiples) : 1;
        return new VectorAccess(view, offset(terms), width, view.channelStride() == 0 ? 1 : lanes / width);
    }

    private static String offset(List<Term> terms) {
        List<Term> real = terms.stream()
                .filter(term -> term.size() > 1 || term.walk().offset(0) != 0)
                .toList();
        if (isEvenlySpaced(real)) {
            return "p * Index(" + real.get(0).walk().stride() + ")";
        }
        return real.stream()
                .filter(term -> term.moves() || term.walk().offset(0) != 0)
                .map(term -> "(%s + %s) / %s * Index(%s)"
                        .formatted(
                                term.coordinate(),
                                term.walk().shift(),
                                term.walk().divisor(),
                                term.walk().stride()))
                .collect(joining(" + "));
    }

    /** Whether positions lie one stride apart, so that finding one needs no division. */
    private static boolean isEvenlySpaced(List<Term> innermostFirst) {
        long stride =
                innermostFirst.isEmpty() ? 0 : innermostFirst.get(0).walk().stride();
        for (Term term : innermostFirst) {
            if (!term.walk().equals(View.Walk.by(stride))) {
                return false;
            }
            stride *= term.size();
        }
        return stride != 0;
    }

    /** Whether every position reads the same elements. */
    boolean isFixed() {
        return offset.isEmpty();
    }

    /** The bytes of registers that a load takes. */
    int registerBytes() {
        return packs * Math.max(Integer.BYTES, width * view.slice().type().bytes());
    }

    String type() {
        return "Lanes<" + KernelTemplate.typeName(view.slice().type()) + ", " + width + ", " + packs + ">";
    }

    String load(KernelTemplate source) {
        return call(source, "load") + ")";
    }

    String store(KernelTemplate source, String values) {
        return call(source, "store") + ", " + values + ");";
    }

    private String call(KernelTemplate source, String method) {
        return "%s.%s<%s, %s>(%sc * Index(%s), Index(%s)"
                .formatted(
                        source.operand(view.slice()),
                        method,
                        width,
                        packs,
                        isFixed() ? "" : offset + " + ",
                        view.channelStride(),
                        width * view.channelStride());
    }
}
