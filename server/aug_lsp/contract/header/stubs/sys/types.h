#pragma once
#include <stddef.h>
#ifndef _WIN32
typedef long ssize_t;
#endif
