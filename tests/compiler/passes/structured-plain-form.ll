; for: vulkan
; Neighbouring loads become one, and a `switch` becomes branches.
; has: load <2 x i32>
; lacks: switch
; has: ret i32
define i32 @f(ptr align 8 %p) {
  %a = load i32, ptr %p, align 8
  %q = getelementptr inbounds i32, ptr %p, i64 1
  %b = load i32, ptr %q, align 4
  switch i32 %a, label %other [i32 0, label %zero]
zero:
  ret i32 %b
other:
  ret i32 1
}
