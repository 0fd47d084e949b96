; for: sm_90 sm_90a
; has: define void @early(ptr noalias %x, i64 %len)
; has: griddepcontrol.wait; griddepcontrol.launch_dependents;
; has: load float
; has: define void @plain(ptr noalias readonly %x, i64 %len)
; lacks: griddepcontrol
;| options
;| kernel early early 0 0 0 0 0 -
;| overlaps
;| param x Slice 4 4
;| options
;| kernel plain plain 0 0 0 0 0 -
;| param x Slice 4 4
define void @early(ptr noalias readonly %x, i64 %len) {
  %first = load float, ptr %x
  ret void
}
define void @plain(ptr noalias readonly %x, i64 %len) {
  ret void
}
