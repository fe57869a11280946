program sample
  use algebra
  implicit none
  real(8) :: a(100, 100) = 2, b(100, 100) = 3, c(100, 100) = 0
  call multiply(a, b, c)
  print '(i0)', nint(c(7, 9))
end program
