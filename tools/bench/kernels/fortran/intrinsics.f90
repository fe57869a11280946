! A congruence transformation, with `matmul` and `transpose`.
module kernel
  use cells
  implicit none
  integer, parameter :: large = 700
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
contains
  subroutine transform(a, q, c)
    real(8), intent(in) :: a(:, :), q(:, :)
    real(8), intent(out) :: c(:, :)
    c = matmul(transpose(q), matmul(a, q))
  end subroutine

  subroutine twin(n, a, q, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), q(n, n)
    real(8), intent(out) :: c(n, n)
    c = matmul(transpose(q), matmul(a, q))
  end subroutine

  subroutine prepare(n)
    integer, intent(in) :: n
    allocate (x(n, n), y(n, n), z(n, n))
    call fill(x)
    call fill(y)
    call fill(z)
  end subroutine

  subroutine run(is_twin)
    logical, intent(in) :: is_twin
    if (is_twin) then
      call twin(size(x, 1), x, y, z)
    else
      call transform(x, y, z)
    end if
  end subroutine

  subroutine finish()
    call note(z)
    deallocate (x, y, z)
  end subroutine
end module
