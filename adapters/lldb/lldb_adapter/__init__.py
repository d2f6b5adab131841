"""An objtag adapter for an unmodified LLDB."""
