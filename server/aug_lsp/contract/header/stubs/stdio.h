#pragma once
#include <stddef.h>
typedef struct __aug_file FILE;
