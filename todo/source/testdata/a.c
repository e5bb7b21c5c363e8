/* Finds: twice name origin reset main. */
#include <stdio.h>
#define PUBLIC(type) type

struct point { int x; };

static unsigned long twice(int n)
{
    int m = 2 * n;
    return m;
}

PUBLIC(const char *) name(void) { return "}"; }

struct point origin(void)
{
    struct point p = {1};
    return p;
}

static void
reset(void) { puts("reset"); }

int main(void)
{
    reset();
    printf("%lu %d %d\n", twice(1), name() == 0, origin().x);
    return 0;
}
