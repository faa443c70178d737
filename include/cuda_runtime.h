// The runtime API with its C++ conveniences. Device functions come from anywarp/prelude.h.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "builtin_types.h"
#include "cuda_runtime_api.h"
#include "library_types.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include <anywarp/runtime_templates.h>
#endif

#endif
