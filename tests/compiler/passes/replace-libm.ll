;+ define float @warpsmith.libm.expf(float %x) {
;+   ret float 2.0
;+ }
; has: call float @warpsmith.libm.expf(float %x)
; The math library has no such function, so this one stays.
; has: call float @_ZN4libm4math3j0f3j0f17h0000000000000000E
; has: define ..float @warpsmith.libm.expf
declare float @_ZN4libm4math4expf4expf17h0000000000000000E(float)
declare float @_ZN4libm4math3j0f3j0f17h0000000000000000E(float)
define float @f(float %x) {
  %y = call float @_ZN4libm4math4expf4expf17h0000000000000000E(float %x)
  %z = call float @_ZN4libm4math3j0f3j0f17h0000000000000000E(float %y)
  ret float %z
}
