# shellcheck shell=bash disable=SC2154
# The checks of other systems than Linux with glibc. .ci/run sources this file, and defines what it uses.

warnings=(-std=c11 -Wall -Wextra -Wpedantic -Werror)

# Builds the program of tests/portable from the library's single-file form: portable_program OUTPUT COMPILER...
portable_program() {
    packaging/amalgamate.py "$1.source"
    "${@:2}" "${warnings[@]}" -DAS_TABLE -I include -I "$build/include" tests/portable/{test_platform,fake_driver}.c \
        "$1.source/cushim.c" -o "$1"
}

# Fails unless a library defines all the functions that the one for Linux exports: has_whole_api NM LIBRARY
has_whole_api() {
    local defined
    defined=$("$1" "$2" | sed -n 's/.* T _\?//p' | sort -u)
    nm -D --defined-only "$build/src/libcushim.so" | sed -n 's/.* T \(.*\)@@.*/\1/p' | sort | grep . |
        comm -23 - <(echo "$defined") | { ! grep .; }
}

check_windows() {
    local copy=$scratch/windows folder=$scratch/windows/build mingw=/usr/share/mingw-w64/include
    export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
    copy_with_wraps "$copy"
    wineboot --init
    meson setup "$folder" "$copy" --cross-file .ci/windows.ini --werror -Doptimization=1 -Ddebug=false
    ninja -C "$folder" -k 0
    meson test -C "$folder" --print-errorlogs -t 3
    remark "$(grep -c '"result": "OK"' "$folder/meson-logs/testlog.json") test programs"
    has_whole_api x86_64-w64-mingw32-nm "$folder/src/libcushim.dll.a"
    [[ $(x86_64-w64-mingw32-objdump -p "$folder/src/libcushim-0.dll" | sed -n 's/.*DLL Name: //p' | xargs) == \
        "KERNEL32.dll msvcrt.dll" ]]

    # The driver comes from System32 or from a path that is named, and never from the program's folder.
    local driver=$folder/tests/portable/libportable-driver.dll system=$WINEPREFIX/drive_c/windows/system32
    says() { { (cd "$folder" && wine cushim.exe info) || true; } | grep -F "$1"; }
    cp "$driver" "$folder/nvcuda.dll"
    says 'nvcuda.dll: no such file in System32'
    cp "$driver" "$folder/pilote-é中.dll"
    CUSHIM_LIBCUDA='./pilote-é中.dll' says 'pilote-é中.dll: loaded'
    echo text >"$system/nvcuda.dll"
    says 'state:    bad-library'
    cp "$driver" "$system/nvcuda.dll"
    says 'state:    ready'

    local clang=(clang --target=x86_64-w64-mingw32 -L /usr/lib/gcc/x86_64-w64-mingw32/*-win32) call
    portable_program "$scratch/by-clang.exe" "${clang[@]}" -O1 -DHAS_CUDA=1 -DHAS_IPC=0
    wine "$scratch/by-clang.exe" logged-table
    for call in 0 4 6; do wine "$scratch/by-clang.exe" first-call $call; done
    wineserver --kill

    # There is no Microsoft C library here, so MinGW's headers stand in, and those need __GNUC__.
    clang --target=x86_64-pc-windows-msvc -fms-compatibility -fgnuc-version=4.2.1 -idirafter "$mingw" "${warnings[@]}" \
        -Wgnu -Wvla -fsyntax-only "$scratch/by-clang.exe.source/cushim.c"
    # clang takes GNU's attributes and builtins in that mode too. Microsoft's compiler must meet none. The
    # headers that are left out here test for the compiler or the system.
    grep -v '^#\|OS_LINUX\|POSIX' src/sources.txt | cut -d ' ' -f 1 | grep . |
        xargs x86_64-w64-mingw32-gcc -MM -MG -I include -I src -I . | grep -oE '\b(loader|src)/[^ ]*\.[ch]' |
        sort -u | grep -vE '^src/os/(compiler|sanitizer|thread)\.h|_linux\.' >"$scratch/for-windows"
    xargs cat <"$scratch/for-windows" | { ! grep -E '__attribute__|__builtin_[a-z_]*\([^)]|__asm__|__typeof'; }

    sed -i 's/-fno-tree-loop-distribute-patterns//; s/-Werror//' "$folder/compile_commands.json"
    sources "${for_other_systems[@]}" | (cd "$copy" && xargs clang-tidy --quiet -p "$folder" --extra-arg="${clang[1]}")
}

check_musl() {
    local copy=$scratch/musl
    copy_with_wraps "$copy"
    git -C "$copy" init -q
    CC=musl-gcc meson setup "$copy/build" "$copy" --werror -Doptimization=1 -Dc_args=-g1
    ninja -C "$copy/build" -k 0
    meson test -C "$copy/build" --print-errorlogs -t 3 --no-suite repeat
    remark "$(grep -c '"result": "OK"' "$copy/build/meson-logs/testlog.json") test programs," \
        "$(skipped_cases "$copy/build" | wc -l) cases are left to glibc"
}

check_arm32() {
    configured arm32 --cross-file .ci/arm32.ini --werror "${unoptimized[@]}"
    meson test -C "$scratch/arm32" --print-errorlogs
    has_whole_api nm "$scratch/arm32/src/libcushim.so"
    { qemu-arm -L /usr/arm-linux-gnueabihf "$scratch/arm32/cushim" info || true; } | grep '32-bit program'
}

# macOS and FreeBSD, which can be compiled and linked for but not run. And Linux with no CUDA headers.
check_without_cuda() {
    conda zig zig
    local target
    for target in aarch64-macos x86_64-freebsd; do
        ZIG_GLOBAL_CACHE_DIR=$scratch/zig-cache portable_program "$scratch/$target" "$scratch/zig/bin/zig" cc \
            -target $target -O0 -fno-sanitize=undefined -DHAS_CUDA=0 -DHAS_IPC=0 -lpthread
    done
    configured no-headers --werror -Dcuda-headers=none "${unoptimized[@]}"
    meson test -C "$scratch/no-headers" --print-errorlogs
    has_whole_api nm "$scratch/no-headers/src/libcushim.a"
    bash -c 'source ./run && build=$0 && demo' "$scratch/no-headers" >"$scratch/no-headers.demo"
    grep 'The rest of the demo runs on the mock' "$scratch/no-headers.demo"
}
