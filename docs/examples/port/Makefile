CUDA_DIR ?= /usr/local/cuda

dot: dot.c
	$(CC) -I$(CUDA_DIR)/include dot.c -o dot -L$(CUDA_DIR)/lib64 -lcudart -lcublas
