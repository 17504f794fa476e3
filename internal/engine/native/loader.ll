; The host is the program in which a shared object runs:  host OBJECT ARG0 ARG...
; It is compiled once, as any module is. process_linux.go is the other end of the socket on descriptor 3,
; and has the meaning of what goes each way. Offsets and numbers are those of glibc on x86-64.
target triple = "x86_64-pc-linux-gnu"

%settings = type { i64, i64, i64, i64, i64 } ; line buffering, input on request, memory, stack, size of the block
%functions = type { ptr, ptr, ptr, ptr }     ; cookie_io_functions_t

@stdin = external global ptr
@stdout = external global ptr
@entry_name = private constant [12 x i8] c"irlab_entry\00"
@read_mode = private constant [2 x i8] c"r\00"
@input = private constant %functions { ptr @read_input, ptr null, ptr null, ptr null }
@signals = private constant [8 x i32] [i32 2, i32 4, i32 5, i32 6, i32 7, i32 8, i32 11, i32 0] ; INT ILL TRAP ABRT BUS FPE SEGV
@handler_stack = internal global [131072 x i8] zeroinitializer, align 16
@frames = internal global [512 x ptr] zeroinitializer
@pid = internal global i32 0

declare ptr @__errno_location()
declare i32 @backtrace(ptr, i32)
declare ptr @calloc(i64, i64)
declare ptr @dlerror()
declare ptr @dlopen(ptr, i32)
declare ptr @dlsym(ptr, ptr)
declare i32 @fcntl(i32, i32, ...)
declare i32 @fflush_unlocked(ptr)
declare ptr @fopencookie(ptr, ptr, ptr byval(%functions))
declare i32 @getpid()
declare i32 @getrlimit(i32, ptr)
declare i32 @on_exit(ptr, ptr)
declare i32 @raise(i32)
declare i64 @read(i32, ptr, i64)
declare i64 @recv(i32, ptr, i64, i32)
declare i64 @send(i32, ptr, i64, i32)
declare i32 @setrlimit(i32, ptr)
declare i32 @setvbuf(ptr, ptr, i32, i64)
declare i32 @sigaction(i32, ptr, ptr)
declare i32 @sigaltstack(ptr, ptr)
declare i64 @strlen(ptr)

define i32 @main(i32 %argc, ptr %argv, ptr %envp) {
entry:
  %settings = alloca %settings
  %pid = call i32 @getpid()
  store i32 %pid, ptr @pid
  call i32 (i32, i32, ...) @fcntl(i32 3, i32 2, i32 1) ; F_SETFD, FD_CLOEXEC
  call i64 @recv(i32 3, ptr %settings, i64 40, i32 256) ; MSG_WAITALL
  %s = load %settings, ptr %settings
  %size = extractvalue %settings %s, 4
  %block = call ptr @calloc(i64 %size, i64 1)
  call i64 @recv(i32 3, ptr %block, i64 %size, i32 256)
  call void @prepare_streams(%settings %s)
  call void @catch_signals()
  call i32 @on_exit(ptr @report_exit, ptr null)
  %memory = extractvalue %settings %s, 2
  %stack = extractvalue %settings %s, 3
  call void @limit(i32 2, i64 %memory) ; RLIMIT_DATA
  call void @limit(i32 3, i64 %stack)  ; RLIMIT_STACK

  %path.at = getelementptr ptr, ptr %argv, i64 1
  %path = load ptr, ptr %path.at
  %object = call ptr @dlopen(ptr %path, i32 2) ; RTLD_NOW
  %failed = icmp eq ptr %object, null
  br i1 %failed, label %unloadable, label %run

unloadable:
  %why = call ptr @dlerror()
  %length = call i64 @strlen(ptr %why)
  call void @report(i64 1, ptr %why, i64 %length)
  ret i32 1

run:
  %function = call ptr @dlsym(ptr %object, ptr @entry_name)
  store ptr %function, ptr %settings
  call void @report(i64 2, ptr %settings, i64 8)
  %count = sub i32 %argc, 2
  %args = getelementptr ptr, ptr %argv, i64 2
  %status = call i32 %function(i32 %count, ptr %args, ptr %envp, ptr %block)
  call void @report(i64 3, ptr %block, i64 %size)
  ret i32 %status
}

; report sends a record, unless this is a process that the program forked.
define internal void @report(i64 %kind, ptr %data, i64 %size) {
entry:
  %header = alloca [2 x i64]
  %pid = call i32 @getpid()
  %ours = load i32, ptr @pid
  %same = icmp eq i32 %pid, %ours
  br i1 %same, label %send, label %done

send:
  %size.at = getelementptr i64, ptr %header, i64 1
  store i64 %kind, ptr %header
  store i64 %size, ptr %size.at
  call i64 @send(i32 3, ptr %header, i64 16, i32 16384) ; MSG_NOSIGNAL
  call i64 @send(i32 3, ptr %data, i64 %size, i32 16384)
  br label %done

done:
  ret void
}

define internal void @report_exit(i32 %status, ptr %unused) {
  %word = alloca i64
  %wide = sext i32 %status to i64
  store i64 %wide, ptr %word
  call void @report(i64 4, ptr %word, i64 8)
  ret void
}

define internal void @limit(i32 %resource, i64 %wanted) {
  %limits = alloca [2 x i64]
  call i32 @getrlimit(i32 %resource, ptr %limits)
  %hard.at = getelementptr i64, ptr %limits, i64 1
  %hard = load i64, ptr %hard.at
  %within = icmp ult i64 %wanted, %hard
  %soft = select i1 %within, i64 %wanted, i64 %hard
  store i64 %soft, ptr %limits
  call i32 @setrlimit(i32 %resource, ptr %limits)
  ret void
}

define internal void @prepare_streams(%settings %s) {
entry:
  %lines = extractvalue %settings %s, 0
  %by.line = icmp ne i64 %lines, 0
  br i1 %by.line, label %output, label %next

output:
  %out = load ptr, ptr @stdout
  call i32 @setvbuf(ptr %out, ptr null, i32 1, i64 0) ; _IOLBF
  br label %next

next:
  %request = extractvalue %settings %s, 1
  %on.request = icmp ne i64 %request, 0
  br i1 %on.request, label %input, label %done

input:
  %in = call ptr @fopencookie(ptr null, ptr @read_mode, ptr byval(%functions) @input)
  store ptr %in, ptr @stdin
  br label %done

done:
  ret void
}

; read_input asks for input when the program wants it, and not before: in a notebook that opens a prompt.
define internal i64 @read_input(ptr %unused, ptr %buffer, i64 %size) {
  %word = alloca i64
  %out = load ptr, ptr @stdout
  call i32 @fflush_unlocked(ptr %out)
  store i64 %size, ptr %word
  call void @report(i64 5, ptr %word, i64 8)
  %count = call i64 @read(i32 0, ptr %buffer, i64 %size)
  ret i64 %count
}

define internal void @catch_signals() {
entry:
  %stack = alloca { ptr, i64, i64 }
  %action = alloca { ptr, [16 x i64], i32, ptr }
  call i32 @backtrace(ptr @frames, i32 1) ; the first call loads the unwinder, which a handler must not
  store { ptr, i64, i64 } { ptr @handler_stack, i64 0, i64 131072 }, ptr %stack
  call i32 @sigaltstack(ptr %stack, ptr null)
  ; The flags are SA_SIGINFO, SA_ONSTACK and SA_RESETHAND, and the mask has SIGINT.
  store { ptr, [16 x i64], i32, ptr } { ptr @report_signal, [16 x i64] zeroinitializer, i32 -2013265916, ptr null }, ptr %action
  %mask = getelementptr i64, ptr %action, i64 1
  store i64 2, ptr %mask
  br label %loop

loop:
  %at = phi ptr [ @signals, %entry ], [ %next, %install ]
  %signal = load i32, ptr %at
  %end = icmp eq i32 %signal, 0
  br i1 %end, label %done, label %install

install:
  call i32 @sigaction(i32 %signal, ptr %action, ptr null)
  %next = getelementptr i32, ptr %at, i64 1
  br label %loop

done:
  ret void
}

; report_signal does the safest thing first, since the program may have ruined its heap or its stack.
define internal void @report_signal(i32 %signal, ptr %info, ptr %context) {
entry:
  %record = alloca { [3 x i64], [4 x i64], i64 }
  %registers.at = getelementptr i8, ptr %context, i64 144 ; rax, rcx, rsp, rip
  %rsp.at = getelementptr i8, ptr %context, i64 160
  %rip.at = getelementptr i8, ptr %context, i64 168
  %head = load [3 x i64], ptr %info ; si_signo, si_code, si_addr
  %registers = load [4 x i64], ptr %registers.at
  %errno.at = call ptr @__errno_location()
  %errno = load i32, ptr %errno.at
  %errno.word = zext i32 %errno to i64
  %r0 = insertvalue { [3 x i64], [4 x i64], i64 } undef, [3 x i64] %head, 0
  %r1 = insertvalue { [3 x i64], [4 x i64], i64 } %r0, [4 x i64] %registers, 1
  %r2 = insertvalue { [3 x i64], [4 x i64], i64 } %r1, i64 %errno.word, 2
  store { [3 x i64], [4 x i64], i64 } %r2, ptr %record
  call void @report(i64 6, ptr %record, i64 64)
  %out = load ptr, ptr @stdout
  call i32 @fflush_unlocked(ptr %out)

  %address = extractvalue [3 x i64] %head, 2
  %rip = load i64, ptr %rip.at
  %astray = icmp eq i64 %address, %rip
  %segv = icmp eq i32 %signal, 11
  %bad.call = and i1 %astray, %segv
  br i1 %bad.call, label %undo.call, label %unwind

undo.call: ; a call went where there is no code, so unwind from that call
  %rsp = load ptr, ptr %rsp.at
  %return = load i64, ptr %rsp
  %call = sub i64 %return, 1
  %popped = getelementptr i8, ptr %rsp, i64 8
  store i64 %call, ptr %rip.at
  store ptr %popped, ptr %rsp.at
  br label %unwind

unwind:
  %count = call i32 @backtrace(ptr @frames, i32 512)
  %words = zext i32 %count to i64
  %size = mul i64 %words, 8
  call void @report(i64 7, ptr @frames, i64 %size)
  call i32 @raise(i32 9) ; SIGKILL, which leaves no core file
  ret void
}
