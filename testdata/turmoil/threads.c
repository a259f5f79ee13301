//go:build cgo

#include <pthread.h>

#include "_cgo_export.h"

static void *twice(void *unused) {
	fromC();
	fromC();
	return unused;
}

// callBack calls Go from this thread, and from one that Go has never seen.
void callBack(void) {
	pthread_t thread;
	pthread_create(&thread, 0, twice, 0);
	fromC();
	pthread_join(thread, 0);
}
