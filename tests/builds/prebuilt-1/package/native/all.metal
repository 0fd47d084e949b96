kernel void fill(device uint* out [[buffer(0)]], constant uint& value [[buffer(1)]]) { *out = value; }
