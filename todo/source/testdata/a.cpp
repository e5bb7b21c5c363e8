// Finds: size first names twice main.
#include <cstdio>
#include <string>
#include <vector>

namespace shapes {
class Box {
    int n, m;

public:
    explicit Box(int n) : n(n), m(n) {
        if (n) { m++; }
    }
    ~Box() {}
    int size() const noexcept { return m; }
    const int &first() const { return n; }
    std::vector<std::string> names();
};

std::vector<std::string> Box::names() { return {"}"}; }
}

template <typename T> auto twice(T n) -> int { return 2 * n; }

int main() {
    shapes::Box box(7);
    std::printf("%d %zu %d %d\n", box.size(), box.names().size(), twice(1), box.first());
}
