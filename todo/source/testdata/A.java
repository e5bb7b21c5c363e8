// Finds: twice names has size main.
import java.util.List;

public class A {
    private final int n;
    enum Kind { ONE(1) { }; Kind(int n) { } }
    record Pair(int a) { }

    public A(int n) { this.n = n; }

    static long twice(int n) throws Exception { return 2 * n; }

    @Deprecated(since = "1")
    static <T> List<String> names(T t) { return List.of("}"); }

    boolean has() { return n > 0; }

    char size() { return 'a'; }

    public static void main(String[] args) throws Exception {
        System.out.println(twice(1) + " " + names(1) + " " + new A(1).has() + " " + (int) new A(1).size());
    }
}
