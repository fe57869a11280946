! The mean of no cells is never computed, though LLVM would do so ahead of the steps.
module means
  implicit none
  real(8), pointer :: a(:, :), b(:, :), c(:, :)
contains
  subroutine level(first, last, steps)
    integer, intent(in) :: first, last, steps
    real(8) :: total
    integer :: t
    do t = 1, steps
      c(first:last, first:last) = matmul(c(first:last, first:last), b(first:last, first:last))/max(last - first, 1)
      total = sum(abs((a(first:last, first:last) + c(first:last, first:last))/2))
      if (last >= first) a(first:last, first:last) = total/(last - first + 1)**2
    end do
  end subroutine
end module

program main
  use means
  use ieee_exceptions
  implicit none
  logical :: flags(3)
  integer :: n
  allocate (a(40, 40), b(40, 40), c(40, 40), source=1d0)
  do n = 0, 30, 30
    call ieee_set_flag(ieee_usual, .false.)
    call level(2, 1 + n + command_argument_count(), 3 + command_argument_count())
    call ieee_get_flag(ieee_usual, flags)
    print '(3l1, f5.1)', flags, a(2, 2)
  end do
end program
