// An `assert` that fails the launch and not the process. Like the standard's, it may be included again.

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : ::warpsmith::fail("assertion failed: " #__VA_ARGS__, __FILE__, __LINE__))
#endif
