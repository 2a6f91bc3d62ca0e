# shellcheck shell=bash disable=SC2034
# Finds the compiler and the packaging tools: the user's NDK and SDK, or else Debian's packages.

readonly DEBIAN_LLVM=19

# Prints the newest of some versioned folders, or nothing.
newest() {
    local folder
    for folder in "$@"; do [[ ! -d $folder ]] || echo "$folder"; done | sort -V | tail -n 1
}

SDK=${ANDROID_HOME:-${ANDROID_SDK_ROOT:-$(newest ~/Android/Sdk ~/Library/Android/sdk)}}
readonly SDK=${SDK:-/no/sdk}

# install_missing WHAT PACKAGE...: WHAT is the part of Android Studio that would do as well.
install_missing() {
    command -v apt-get >/dev/null ||
        fail "found no $1; install it with Android Studio's SDK Manager, and set ANDROID_HOME"
    "$ROOT/scripts/apt-install" "${@:2}"
}

# Sets `llvm` to a folder with LLVM's tools, and `ndk` if that is the NDK's.
find_llvm() {
    ndk=${ANDROID_NDK_HOME:-$(newest "$SDK"/ndk/*)}
    if [[ $ndk ]]; then
        llvm=$(newest "$ndk"/toolchains/llvm/prebuilt/*/bin)
        [[ -x $llvm/$TARGET$MIN_API-clang ]] ||
            fail "$ndk has no compiler for Android $MIN_API; set ANDROID_NDK_HOME to an NDK, r25 or newer"
    else
        install_missing NDK {clang,lld,llvm}-$DEBIAN_LLVM
        llvm=/usr/lib/llvm-$DEBIAN_LLVM/bin
    fi
}

# Puts aapt2, zipalign, apksigner and keytool on the path, and sets `framework` to the resources to link against.
find_packagers() {
    local tools platform
    tools=$(newest "$SDK"/build-tools/*) platform=$(newest "$SDK"/platforms/android-*)
    if [[ $tools && $platform ]]; then
        PATH=$tools:${JAVA_HOME:+$JAVA_HOME/bin:}$PATH framework=$platform/android.jar
    else
        install_missing "SDK build tools and platform" aapt android-framework-res apksigner zipalign zip unzip
        framework=/usr/share/android-framework-res/framework-res.apk
    fi
}

# Makes a sysroot of empty libraries, which export what imports.txt lists, and sets `clang` to a compiler
# that uses it. The phone's real libraries take their place when the app is loaded.
make_stub_sysroot() {
    local sysroot=$TARGET_FOLDER/android/sysroot stubs=$PARTS/stubs name version
    local libraries=$sysroot/usr/lib/$TARGET/$MIN_API
    clang=$sysroot/$TARGET$MIN_API-clang
    version=$(cat "$stubs"/* "$IMPORTS" "${BASH_SOURCE[0]}" | cksum)
    [[ $(cat "$sysroot/version" 2>/dev/null) != "$version $clang" ]] || return 0

    rm -rf "$sysroot"
    mkdir -p "$libraries" "$sysroot/usr/include"
    printf '#!/usr/bin/env bash\nexec %q --target=%q --sysroot=%q -fuse-ld=lld -Qunused-arguments "$@"\n' \
        "$llvm/clang" "$TARGET$MIN_API" "$sysroot" >"$clang"
    chmod +x "$clang"
    for name in assert ctype math stdio stdlib string; do
        ln -s "$stubs/libc.h" "$sysroot/usr/include/$name.h"
    done
    for name in $(imports | cut -d' ' -f1 | uniq); do
        imports | awk -v library="$name" -v api="$MIN_API" '$1 == library && $3 <= api {
            print $4 == "data" ? "void *" $2 ";" : "void " $2 "(void) {}"
        }' |
            "$clang" -xc - -w -fno-builtin -shared -nostdlib -Wl,-soname,"$name" -o "$libraries/$name"
    done
    local compile=("$clang" -c -O2 -fPIC -fvisibility=hidden)
    "${compile[@]}" "$stubs/start.c" -o "$libraries/crtbegin_so.o"
    "${compile[@]}" "$stubs/start.c" -DPROGRAM -o "$libraries/crtbegin_dynamic.o"
    "${compile[@]}" -xc /dev/null -o "$libraries/crtend_so.o"
    "${compile[@]}" -xc /dev/null -o "$libraries/crtend_android.o"
    "${compile[@]}" "$stubs/unwind.c" -o "$libraries/unwind.o"
    "$llvm/llvm-ar" rc "$libraries/libunwind.a" "$libraries/unwind.o"
    echo "$version $clang" >"$sysroot/version"
}

# Prints "LIBRARY SYMBOL API [data]" for each line of imports.txt.
imports() {
    awk '/^\[/ { library = substr($1, 2, length($1) - 2) } /^[_A-Za-z]/ { print library, $0 }' "$IMPORTS"
}

# Sets `clang` to a compiler and linker for the phone.
make_compiler() {
    if [[ $ndk ]]; then clang=$llvm/$TARGET$MIN_API-clang; else make_stub_sysroot; fi
}

# Runs cargo for the phone: android_cargo COMMAND [ARGUMENT...]
android_cargo() {
    # Dear ImGui needs no C++ runtime, once its statics are unguarded. Only the window's thread calls it.
    CXX_aarch64_linux_android=$clang AR_aarch64_linux_android=$llvm/llvm-ar \
        CXXFLAGS_aarch64_linux_android=-fno-threadsafe-statics CXXSTDLIB_aarch64_linux_android='' \
        CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$clang \
        CARGO_TARGET_AARCH64_LINUX_ANDROID_RUSTFLAGS="-Clink-arg=-Wl,--no-undefined,-z,max-page-size=$PAGE_SIZE" \
        "$ROOT/scripts/cross-cargo" "$TARGET" "$@"
}
