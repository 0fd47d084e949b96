enum Mode { Add, Subtract = -1 };
typedef struct { float3 position; char tags[2][3]; union { int whole; float parts[2]; }; enum Mode mode; } Item;
struct __attribute__((packed)) Packed { char a; int b; };
struct Link { global struct Link* next; };
kernel __attribute__((reqd_work_group_size(8, 1, 1)))
void mix(global Item* items, struct Packed p, constant uint2* table, local float* tile, global const void* raw) { items->whole = p.b + table->y; }
kernel void linked(global struct Link* all) {}
kernel void picture(read_only image2d_t image) {}
