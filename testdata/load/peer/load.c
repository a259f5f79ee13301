// The calls of ../main.go with -events 10000000, for uftrace to record.
#include <pthread.h>

enum { threads = 4, requests = 10000000 / threads / 20 };

int token(int n) { return n & 7; }
int hash(int n) { return n * 31; }
int parse(int n) { return token(n) + token(n + 1) + token(n + 2); }
int lookup(int n) { return hash(n) + token(n); }
int reply(int n) { return hash(n + 1); }
int request(int n) { return parse(n) + lookup(n) + reply(n); }

void *work(void *unused) {
	for (int i = 0; i < requests; i++)
		request(i);
	return unused;
}

int main(void) {
	pthread_t ids[threads];
	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], 0, work, 0);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], 0);
	return 0;
}
