kernel void fill(global uint* out, uint value, local uint* tile) { *out = *tile = value; }
