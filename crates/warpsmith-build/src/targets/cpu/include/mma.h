// The tensor cores have no stand-in. A file may still include this, and use them for newer architectures only.
#pragma once

#include "cuda_bf16.h"

namespace nvcuda::wmma {}
