/* Where a jump leads until it is bound, with the jump's address in r11 or x16. It keeps the
 * arguments while cuhitch_jump_bind runs, and then goes on to the function or returns its failure.
 * As a floating-point number, that is NaN. */
	.section .note.GNU-stack, "", %progbits
	.text
	.balign 16
	.weak cuhitch_jump_first
	.hidden cuhitch_jump_first
	.type cuhitch_jump_first, %function
cuhitch_jump_first:
	.cfi_startproc
#if defined(__x86_64__)
	sub $184, %rsp
	.cfi_adjust_cfa_offset 184
	.set at, 0
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	mov %\register, at(%rsp)
	.set at, at + 8
	.endr
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	movups %xmm\number, 56 + 16 * \number(%rsp)
	.endr
	mov %r11, %rdi
	mov %rsp, %rsi
	call cuhitch_jump_bind
	mov %rax, %r11
	mov %rdx, %r10
	.set at, 0
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	mov at(%rsp), %\register
	.set at, at + 8
	.endr
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	movups 56 + 16 * \number(%rsp), %xmm\number
	.endr
	add $184, %rsp
	.cfi_adjust_cfa_offset -184
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	mov %r10, %rax
	pcmpeqd %xmm0, %xmm0
	pcmpeqd %xmm1, %xmm1
	ret
#elif defined(__aarch64__)
	stp x29, x30, [sp, -224]!
	.cfi_adjust_cfa_offset 224
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	str x\number, [sp, 16 + 8 * \number]
	str q\number, [sp, 96 + 16 * \number]
	.endr
	str x8, [sp, 80]
	mov x0, x16
	add x1, sp, 16
	bl cuhitch_jump_bind
	mov x17, x0
	mov x16, x1
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7
	ldr x\number, [sp, 16 + 8 * \number]
	ldr q\number, [sp, 96 + 16 * \number]
	.endr
	ldr x8, [sp, 80]
	ldp x29, x30, [sp], 224
	.cfi_adjust_cfa_offset -224
	.cfi_restore x29
	.cfi_restore x30
	cbz x17, 1f
	br x17
1:	mov x0, x16
	movi v0.16b, 255
	movi v1.16b, 255
	ret
#else
#error "a toolkit root is for x86-64 and aarch64"
#endif
	.cfi_endproc
	.size cuhitch_jump_first, . - cuhitch_jump_first
