package io.ringfire.system;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.tree.ClassNode;

/** Finds the fields and methods of Spark, Scala and Hadoop that the jar refers to, but that a distribution lacks. */
final class Linkage {
    private static final Pattern PROVIDED =
            Pattern.compile("(org/apache/(spark|hadoop|parquet)|scala|io/netty|org/json4s)/.*");

    private final ClassLoader distribution;
    private final Set<String> missing = new TreeSet<>();

    private Linkage(ClassLoader distribution) {
        this.distribution = distribution;
    }

    /** Each as "user: owner.member". */
    static Set<String> missingFrom(List<File> files) throws IOException {
        List<URL> jars = new ArrayList<>();
        for (File file : files) {
            jars.add(file.toURI().toURL());
        }
        try (URLClassLoader loader =
                        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
                ZipFile jar = new ZipFile(Build.JAR.toFile())) {
            Linkage linkage = new Linkage(loader);
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().matches("io/ringfire/(?!.*shaded/).*\\.class")) {
                    linkage.check(new ClassReader(jar.getInputStream(entry)));
                }
            }
            return linkage.missing;
        }
    }

    /** The constant pool lists each reference once. Its tags 9 to 11 are fields and methods. */
    private void check(ClassReader user) throws IOException {
        char[] buffer = new char[user.getMaxStringLength()];
        for (int item = 1; item < user.getItemCount(); item++) {
            int at = user.getItem(item);
            int tag = at == 0 ? 0 : user.readByte(at - 1);
            if (tag >= 9 && tag <= 11) {
                String owner = user.readClass(at, buffer);
                int nameAndType = user.getItem(user.readUnsignedShort(at + 2));
                String name = user.readUTF8(nameAndType, buffer);
                if (PROVIDED.matcher(owner).matches() && !has(owner, name, user.readUTF8(nameAndType + 2, buffer))) {
                    missing.add(simple(user.getClassName()) + ": " + simple(owner) + "." + name);
                }
            }
        }
    }

    private static String simple(String className) {
        return className.substring(className.lastIndexOf('/') + 1);
    }

    private boolean has(String owner, String name, String descriptor) throws IOException {
        ClassNode type = new ClassNode();
        try (InputStream in = distribution.getResourceAsStream(owner + ".class")) {
            if (in == null) {
                return false;
            }
            new ClassReader(in).accept(type, ClassReader.SKIP_CODE);
        }
        boolean found = type.methods.stream()
                        .anyMatch(method -> method.name.equals(name) && method.desc.equals(descriptor))
                || type.fields.stream().anyMatch(field -> field.name.equals(name) && field.desc.equals(descriptor));
        for (String parent : Stream.concat(Stream.ofNullable(type.superName), type.interfaces.stream())
                .toList()) {
            found = found || (!name.equals("<init>") && has(parent, name, descriptor));
        }
        return found;
    }
}
