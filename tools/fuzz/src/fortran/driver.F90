! Calls each procedure of `calls.inc` on arrays that lie in several ways, and prints what it has done to them.
program driver
  use cells
  use ieee_exceptions
#include "modules.inc"
  implicit none
  integer, parameter :: sizes(*) = [0, 1, 2, 5, 12, 37]
#include "calls.inc"
contains
  subroutine try(number, own)
    integer, intent(in) :: number
    interface
      subroutine own(a, b, c, w, n, overlap)
        ELEMENT, dimension(:, :), pointer :: a, b, c, w
        integer :: n
        logical :: overlap
      end subroutine
    end interface
    ELEMENT, pointer :: store(:), planes(:, :, :), a(:, :), b(:, :), c(:, :), w(:, :)
    complex(8), allocatable :: numbers(:)
    logical :: flags(3)
    integer :: layout, trial, n, e
    do trial = 1, size(sizes)
      n = sizes(trial)
      e = n + 4
      allocate (store(8*e*e), numbers(8*e*e))
      call fill(numbers)
      do layout = 1, 6
        store = numbers
        if (layout == 1) planes(1:e, 1:e, 1:4) => store
        if (layout > 1) planes(1:2*e, 1:e, 1:4) => store
        a => planes(1:e, :, 1)
        b => planes(1:e, :, 2)
        c => planes(1:e, :, 3)
        w => planes(1:e, :, 4)
        if (layout == 3) b => planes(1:2*e:2, :, 2)
        if (layout == 4) a => planes(1:e, e:1:-1, 1)
        if (layout == 5) c => planes(e + 1:, :, 1)
        if (layout == 6) b => planes(2:e + 1, :, 1)
        call ieee_set_flag(ieee_usual, .false.)
        call own(a, b, c, w, n, layout == 6)
        call ieee_get_flag(ieee_usual, flags)
        digest = 0
        call note(cmplx(store, kind=8))
        print '(i0, " with n = ", i0, " in layout ", i0, ";", i0, ";", 3l1)', number, n, layout, digest, flags
        flush (6)
      end do
      deallocate (store, numbers)
    end do
  end subroutine
end program
