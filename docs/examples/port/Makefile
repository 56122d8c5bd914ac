dot: dot.c
	$(CC) $(CFLAGS) -I/usr/local/cuda/include dot.c -o dot \
	  $(LDFLAGS) -L/usr/local/cuda/lib64 -lcudart -lcublas
