! Whole allocatable arrays, and statements whose values flang keeps on a stack. Each runs with fitting and unfit shapes.
module kernels
  implicit none
  type field
    real(8), allocatable :: u(:, :), v(:, :)
  end type
  real(8), allocatable, target :: p(:, :), q(:, :), r(:, :)
  complex(8), allocatable :: c(:, :), d(:, :)
  integer, allocatable :: k(:, :, :), l(:, :, :)
contains
  subroutine in_turn(steps)
    integer, intent(in) :: steps
    integer :: step
    do step = 1, steps
      p = q + 0.5d0*r
      q = 0.25d0*p - q
      r = p
    end do
  end subroutine

  subroutine shifted(f)
    class(field), intent(inout) :: f
    f%u = f%u + 0.1d0*cshift(f%u, 1, 2)
    f%v = f%v - f%u
  end subroutine

  subroutine multiply()
    r = matmul(p, q)
    p = matmul(p, q)*0.01d0
  end subroutine

  subroutine turn()
    p = transpose(p) + 1
  end subroutine

  subroutine through(view)
    real(8), pointer, intent(in) :: view(:, :)
    p = view*2 + 1
    q = view
  end subroutine

  subroutine trimmed()
    p = p(2:, :) + 1
    q = q(size(q, 1):1:-1, :)
  end subroutine

  subroutine other_types()
    c = c*d + 1
    d = c
    k = k + 3*l
    l = k
  end subroutine

  subroutine masked(a, b)
    real(8), intent(inout) :: a(:, :), b(:, :)
    where (a > 0.4d0)
      b = b + sqrt(a)
    elsewhere
      b = b*0.5d0
    end where
    where (b > 0.6d0) b = b(size(b, 1):1:-1, :) - a
  end subroutine

  subroutine at_once(a)
    real(8), intent(inout) :: a(:, :)
    integer :: i, j
    forall (i=2:size(a, 1) - 1, j=2:size(a, 2) - 1) a(i, j) = 0.3d0*(a(i - 1, j) + a(i + 1, j) + a(i, j - 1))
    forall (i=1:size(a, 1) - 1:2, j=1:size(a, 2), a(i, j) > 0.3d0) a(i, j) = a(i + 1, j)/a(i, j)
  end subroutine

  ! The same code as flang's for `where`, but with another mask in each nest.
  subroutine own_stack(n, a, b)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n), b(n, n)
    real(8), allocatable :: kept(:)
    integer(8) :: top
    integer :: i, j
    allocate (kept(n*n))
    top = 1
    do j = 1, n
      do i = 1, n
        if (a(i, j) > 0.2d0) then
          kept(top) = b(i, j)
          top = top + 1
        end if
      end do
    end do
    top = 1
    do j = 1, n
      do i = 1, n
        if (a(i, j) > 0.7d0) then
          b(i, j) = kept(top)
          top = top + 1
        end if
      end do
    end do
  end subroutine
end module

! What a test in front of the loop, or a write in place, could get wrong.
module hazards
  implicit none
  type cell
    real(8), allocatable :: v(:, :)
  end type
contains
  subroutine now_and_then(a, b, c)
    real(8), allocatable :: a(:, :), b(:, :), c(:, :)
    integer :: step
    step = 0
    do
      step = step + 1
      a = a + b
      if (mod(step, 3) /= 1) then
        c = c + a
        if (step > 7) exit
      end if
    end do
  end subroutine

  subroutine held_back(a, b)
    real(8), allocatable :: a(:, :), b(:, :)
    associate (next => 2*a + 1)
      b = a
      a = next
    end associate
  end subroutine

  subroutine stale_bounds(a, b, cells, steps)
    real(8), allocatable :: a(:, :), b(:, :)
    type(cell) :: cells(3)
    integer :: steps, step
    do step = 1, steps
      a = 2*b
      cells(lbound(a, 1))%v = a + b
    end do
  end subroutine

  subroutine growing(counts, n, a, b, steps)
    integer, allocatable, target :: counts(:, :)
    integer, target :: n
    real(8), allocatable :: a(:, :), b(:, :)
    integer :: steps, step
    do step = 1, steps
      counts = counts + 1
      a = 2*b(1:n, :)
    end do
  end subroutine
end module

program main
  use hazards
  use kernels
  implicit none
  type(field) :: f
  type(cell) :: cells(3)
  integer, allocatable, target :: counts(:, :)
  real(8), pointer :: view(:, :)
  integer :: n, number
  integer, parameter :: sizes(4) = [0, 1, 6, 37]
  do number = 1, size(sizes)
    n = sizes(number)
    call start(n)
    call in_turn(3)
    call show()
    deallocate (p)
    call in_turn(3)
    call show()
    deallocate (p)
    allocate (p(-1:n, 3))
    call in_turn(2)
    call multiply()
    call turn()
    call show()

    call start(n)
    f = field(p, q)
    call shifted(f)
    call shifted(f)
    call note(f%u)
    call note(f%v)
    view => r
    call through(view)
    call show()
    view => p(n - 1:0:-1, :)
    call through(view)
    call show()
    view => q(:, n - 3:-2:-1)
    call through(view)
    call show()

    call start(n)
    call masked(p, q)
    call masked(r(1:n:2, :), p(0:n - 1:2, :))
    call at_once(q)
    call at_once(r(n:1:-1, :))
    call own_stack(n, p, q)
    c = cmplx(p, q, 8)
    d = cmplx(q, r, 8)
    k = spread(int(100*p), 3, 2)
    l = k + 1
    call other_types()
    call note(real(c) + aimag(d) + sum(l, 3))
    call trimmed()
    call show()
  end do

  call start(n)
  call now_and_then(p, q, r)
  call held_back(p, q)
  call show()
  deallocate (p)
  allocate (p(10**9:10**9 + 1, 2))
  call stale_bounds(p, q, cells, 3)
  call note(cells(1)%v)
  counts = reshape([2], [1, 1])
  p = q(lbound(q, 1):lbound(q, 1) + 1, :)
  call growing(counts, counts(1, 1), p, r, 9)
  call show()
contains
  subroutine start(n)
    integer, intent(in) :: n
    integer :: i
    if (allocated(p)) deallocate (p, q, r)
    allocate (p(0:n - 1, n), q(n, -2:n - 3), r(n, n))
    p(:, :) = reshape([(mod(i*37, 101)/101d0, i=1, n*n)], [n, n])
    q(:, :) = reshape([(mod(i*53, 97)/97d0, i=1, n*n)], [n, n])
    r(:, :) = reshape([(mod(i*29, 89)/89d0, i=1, n*n)], [n, n])
  end subroutine

  subroutine show()
    print *, lbound(p), ubound(p), lbound(q), ubound(q), lbound(r), ubound(r)
    call note(p)
    call note(q)
    call note(r)
  end subroutine

  subroutine note(a)
    real(8), intent(in) :: a(:, :)
    integer(8) :: hash
    integer :: i, j
    hash = 0
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        hash = ieor(ishftc(hash, 7), transfer(a(i, j), hash))
      end do
    end do
    print '(z16.16)', hash
  end subroutine
end program
