/* Assembler macros for one library's jumps. They are all in one group, so that the library may be
 * named more than once in a link, and in any place. */
	.section .note.GNU-stack, "", %progbits

	.macro in name, flags
	.section \name\().GROUP, "\flags", %progbits, GROUP, comdat
	.endm

	.macro library library_code, function_code
	in .data, awG
	.balign 8
.Llibrary:
	.long .Lsoname - ., .Labsent_text - ., \library_code, \function_code
	.quad 0
	.endm

/* A weak jump yields to NVIDIA's static library, so that a program never has parts of both. */
	.macro jump binding, name, way, result, stand_in, export
	in .rodata, aG
.Lsymbol\@:
	.asciz "\name"
	.ifnb \export
.Lexport\@:
	.asciz "\export"
	.endif
	in .text, axG
	.\binding \name
	.hidden \name
	.type \name, %function
#ifdef __x86_64__
\name:	jmp *.Ljump\@(%rip)
.Lfirst\@:
	lea .Ljump\@(%rip), %r11
	jmp cuhitch_jump_first
#else
	.balign 4
\name:	adrp x16, .Ljump\@
	add x16, x16, :lo12:.Ljump\@
	ldar x17, [x16]
	br x17
	.set .Lfirst\@, cuhitch_jump_first
#endif
	.size \name, . - \name
	in .data, awG
.Ljump\@:
	.quad .Lfirst\@
	.long .Llibrary - ., .Lsymbol\@ - .
	.ifnb \stand_in
	.hidden \stand_in
	.long \stand_in - .
	.else
	.ifnb \export
	.long .Lexport\@ - .
	.else
	.long .Lsymbol\@ - .
	.endif
	.endif
	.short \way, \result
	.endm
