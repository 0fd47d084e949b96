;| options
;| kernel k k 0 0 0 0 0 -
;| param a Value 4 4
;| param nothing Value 0 1
;| param b Value 6 2
;| param large Value 68 4
;| param image RowsMut 4 4
;| param image.is_some Presence 8 8
;| file src/kernels.rs
; Small values are passed themselves, and the body reads every argument from a list of three words for each.
; has: define ptx_kernel void @warpsmith.kernel.k({ i32 } %0, [3 x i16] %1, ptr noundef %2, ptr noundef %3, i64 noundef %4, i64 noundef %5, i64 noundef %6) #0
; has: %7 = alloca [18 x i64]
; has: store { i32 } %0
; has: = getelementptr i8, ptr %7, i64 104
; has: store i64 %5
; has: = getelementptr i8, ptr %7, i64 112
; has: store i64 %4
; has: = getelementptr i8, ptr %7, i64 128
; has: store i64 %6
; has: call void @body(ptr %7)
; has: br label %end
; has: #0 = { nounwind }
define ptx_kernel void @warpsmith.kernel.k(ptr %args) nounwind {
start:
  call void @body(ptr %args)
  br label %end
end:
  ret void
}
declare void @body(ptr)
