#define ABSOLUTE 3
