//! Builds and runs that span machines, all on this one.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use crate::{Folder, MAIN, PRODUCT, has};

/// A `distccd` on loopback, in a folder where it cannot find the build's files.
struct Worker {
    daemon: Child,
    port: u16,
    home: Folder,
}

impl Worker {
    fn start() -> Worker {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        // Started by root, the daemon becomes a user who may not be able to read the build.
        let (home, parts) = (Folder::with(&[]), Folder::parts());
        let install = format!("cp '{}'/{{kiln,*_plugin.so}} .; echo $PWD/kiln >commands", parts.display());
        home.shell(&format!("{install}; chmod -R a+rX .")).quietly();
        let mut daemon = Command::new("distccd");
        daemon.args(["--daemon", "--no-detach", "--no-fork", "--log-stderr", "--log-level=info"]);
        daemon.args(["--listen=127.0.0.1", "--allow=127.0.0.1", &format!("--port={port}")]);
        daemon.env("DISTCC_CMDLIST", home.path("commands")).current_dir(home.path(""));
        let mut daemon = daemon.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(daemon.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(log.any(|line| line.contains("listening on")));
        std::thread::spawn(|| log.count());
        Worker { daemon, port, home }
    }

    fn compile(&self, folder: &Folder, flags: &str) -> String {
        let (port, home) = (self.port, self.home.path(""));
        let setting =
            format!("DISTCC_HOSTS=127.0.0.1:{port} DISTCC_FALLBACK=0 DISTCC_DIR='{}'", home.display());
        folder.shell(&format!("{setting} distcc kiln cc -O2 -Rpass=kiln {flags}")).succeeds().errors
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.daemon.kill();
        _ = self.daemon.wait();
    }
}

#[test]
fn a_worker_of_distcc_gets_the_scripts_and_gives_the_same_object() {
    let commented = "void f(int n, double a[][99]) {\n#pragma scop\n/* Clay\nreverse([0], 1);\n*/
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = 1;\n#pragma endscop\n}\n";
    let script = "scop @product 0 {\n# source file: src/product.c\ninterchange(S0.j, j, i); }";
    let files = [("src/product.c", PRODUCT), ("main.c", MAIN), ("p.clay", script), ("f.c", commented)];
    let (folder, worker) = (Folder::with(&files), Worker::start());
    for (flags, applied) in [
        ("-c src/product.c", "tile, interchange, unroll_jam, vectorize, pack"),
        ("-c f.c", "applied reverse"),
        ("-c src/product.c --script p.clay", "applied interchange ["),
    ] {
        has(&worker.compile(&folder, &format!("{flags} -o remote.o")), applied);
        folder.shell(&format!("kiln cc -O2 {flags} -o local.o; cmp remote.o local.o")).quietly();
    }
    folder.kiln("cc remote.o main.c -o p").quietly();
    assert_eq!(folder.execute("p"), "48\n");
}

#[test]
fn ranks_of_mpi_leave_each_other_their_cores() {
    let main = "#include <mpi.h>\n#include <stdio.h>\n#include <dirent.h>
        void product(int, double *, const double *, const double *);
        static int threads(void) {
          int count = 0;
          for (DIR *tasks = opendir(\"/proc/self/task\"); readdir(tasks);) count++;
          return count;
        }
        int main(void) {
          static double a[250000], b[250000], c[250000];
          MPI_Init(0, 0);
          int before = threads();
          product(500, c, a, b);
          printf(\"%d\\n\", 1 + threads() - before);
          MPI_Finalize();
        }";
    let folder = Folder::with(&[("product.c", PRODUCT), ("main.c", main)]);
    folder.shell("MPICH_CC='kiln cc' mpicc.mpich -O2 --threads=on product.c main.c -o p").quietly();
    let cores: usize = folder.shell("env -u OMP_NUM_THREADS nproc").quietly().trim().parse().unwrap();
    let teams = |setting: &str, ranks: usize| {
        folder.shell(&format!("env {setting} mpiexec.mpich -launcher fork -n {ranks} ./p")).succeeds().output
    };
    assert_eq!(teams("-u OMP_NUM_THREADS", cores), "1\n".repeat(cores));
    assert_eq!(teams("-u OMP_NUM_THREADS", 1), format!("{cores}\n"));
    assert_eq!(teams("OMP_NUM_THREADS=2", 2), "2\n2\n");
}
