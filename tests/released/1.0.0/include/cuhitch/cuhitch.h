#ifndef CUHITCH_CUHITCH_H
#define CUHITCH_CUHITCH_H
#include <cuhitch/buffer.h>
#include <cuhitch/cache.h>
#include <cuhitch/device.h>
#include <cuhitch/event.h>
#include <cuhitch/graph.h>
#include <cuhitch/kernel.h>
#include <cuhitch/library.h>
#include <cuhitch/linker.h>
#include <cuhitch/memory.h>
#include <cuhitch/module.h>
#include <cuhitch/pool.h>
#include <cuhitch/program.h>
#include <cuhitch/report.h>
#include <cuhitch/status.h>
#include <cuhitch/stream.h>
#endif
