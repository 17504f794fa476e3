"""The samples for jupyter-kernel-test."""
import unittest

import jupyter_kernel_test

HELLO = r'''@hello = constant [13 x i8] c"hello, world\00"
declare i32 @puts(ptr)
define void @greet() {
  call i32 @puts(ptr @hello)
  ret void
}
'''
COMPLAIN = r'''@oops = constant [6 x i8] c"oops\0A\00"
@stderr = external global ptr
declare i32 @fputs(ptr, ptr)
define void @complain() {
  %file = load ptr, ptr @stderr
  call i32 @fputs(ptr @oops, ptr %file)
  ret void
}
run @complain()'''
ANSWER = "define i32 @answer() {\n  ret i32 42\n}\n"


class Tests(jupyter_kernel_test.KernelTests):
    kernel_name = language_name = "irlab"
    file_extension = ".irl"
    code_hello_world = HELLO + "run @greet()"
    code_stderr = COMPLAIN
    completion_samples = [{"text": "CreateUnreach", "matches": {"CreateUnreachable"}}]
    complete_code_samples = ["show", ANSWER]
    incomplete_code_samples = ["define i32 @f() {", "define i32 @f() {\n  ret i32 1\n"]
    code_generate_error = "run @nowhere()"
    code_inspect_sample = "CreateAdd"
    code_execute_result = [{"code": "help undo"}, {"code": "help show", "mime": "text/plain"}]
    code_display_data = [{"code": "cfg @answer\nrun @greet()", "mime": "image/svg+xml"}]
    code_history_pattern = "help u?do*"
    supported_history_operations = ("tail", "range", "search")

    def test_display_data(self):
        # Every display of a sample must be a picture, so the functions are defined beforehand.
        self.flush_channels()
        self.execute_helper(code=ANSWER + HELLO)
        super().test_display_data()


unittest.main()
