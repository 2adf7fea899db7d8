// An object that calls the hooked library, directly and through a pointer in its data.
int first(void);
int second(void);

static int (*volatile pointer)(void) = second;

int sum(void) { return first() + pointer(); }
