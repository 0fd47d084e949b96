__global__ void later(int* out) { *out = 1; }
