enum Mode { Add, Subtract = -1 };
enum class Small : unsigned char { One = 1 };
struct Base { double weight; };
struct alignas(16) Derived : Base { float4 position; char tags[2][3]; bool is_on; };
union Either { int whole; float parts[2]; };
struct __attribute__((packed)) Packed { char a; int b; };
struct Bits { int low : 3; };
typedef struct { Mode mode; const int* next; Either either; } Link;
namespace ns {
template <class T, int N> struct Array { T items[N]; };
__constant__ Array<short, 3> table;
template <class T> __global__ void __launch_bounds__(64) sum(const Array<T, 2>* in, T* out) { *out = in->items[1] + table.items[2]; }
template __global__ void sum<float>(const Array<float, 2>*, float*);
}
__global__ void mix(Derived d, Packed p, Link* l, Small s, Bits b, void*) { l->either.whole = d.tags[1][2] + p.b + int(s) + b.low; }
__global__ void mix(long long) {}
