/* Flash and RAM apart, as on a Cortex-M. The simulator loads both, so there is no start-up code. */
SECTIONS {
  .text 0x1000 : { *(.literal*) *(.text*) *(.rodata*) *(.srodata*) }
  . = 0x20000000;
  .data : { *(.data*) *(.sdata*) }
  .bss : { *(.sbss*) *(.bss*) *(COMMON) }
  /DISCARD/ : { *(.ARM.exidx*) *(.eh_frame*) }
}
