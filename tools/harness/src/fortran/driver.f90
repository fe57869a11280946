! Reads a size (negative for the kernel's own), whether to call the twin, and for how many seconds to repeat.
! Prints the digest of the results, and the least seconds of a call.
program driver
  use cells
  use kernel, only: large, prepare, run, finish
  implicit none
  character(80) :: words
  integer :: n
  logical :: is_twin
  integer(8) :: first, start, now, rate, least
  real(8) :: seconds

  call get_command_argument(1, words)
  read (words, *) n, is_twin, seconds
  call system_clock(first, rate)
  least = huge(least)
  do
    seed = 1
    digest = 0
    call prepare(merge(large, n, n < 0))
    call system_clock(start)
    call run(is_twin)
    call system_clock(now)
    call finish()
    least = min(least, now - start)
    if (now - first >= seconds*rate) exit
  end do
  print *, digest, real(least, 8)/rate
end program
