"""The operating-system account that runs the embedded server.

PostgreSQL refuses to run as root, so root hands it to a system account that does nothing else.
Any other user runs it as themselves.
"""

import os
import pwd
import struct
import subprocess
from pathlib import Path

from gvatlas.errors import SetupError
from gvatlas.progress import log

_NAME = "gvatlas"

# The layout of the access ACL attribute, from Linux's posix_acl_xattr.h and posix_acl.h.
_ACL = "system.posix_acl_access"
_ACL_HEADER, _ACL_ENTRY = struct.pack("<I", 2), struct.Struct("<HHI")
_OWNER, _USER, _GROUP, _MASK, _OTHER, _NO_ID = 0x01, 0x02, 0x04, 0x10, 0x20, 0xFFFFFFFF
_SEARCH = 1


def run(command: list[str | Path]) -> subprocess.CompletedProcess[str]:
    """Run a command as the server's account, and capture what it prints."""
    account = _account()
    return subprocess.run(
        command,
        cwd="/",
        env={"PATH": os.defpath},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else None,
        extra_groups=[] if account else None,
    )


def give(path: Path) -> None:
    """Make the server's account the owner of a file or folder."""
    if account := _account():
        os.chown(path, account.pw_uid, account.pw_gid)


def admit(folder: Path) -> None:
    """Let the server's account, and no other, pass through closed folders to reach this one."""
    account = _account()
    if account is None or _can_enter(folder):
        return
    for step in [*reversed(folder.parents), folder]:
        if not _can_enter(step):
            log.info("Letting the %s account pass through %s", _NAME, step)
            _allow_search(step, account.pw_uid)


def _account() -> pwd.struct_passwd | None:
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(_NAME)
    except KeyError:
        log.info("Creating the system account %s to run PostgreSQL", _NAME)
        command = ["/usr/sbin/useradd", "--system", "--user-group", "--shell=/bin/false", _NAME]
        added = subprocess.run(command, capture_output=True, text=True)
        if added.returncode:
            raise SetupError(f"Could not create the account {_NAME}: {added.stderr}") from None
        return pwd.getpwnam(_NAME)


def _can_enter(folder: Path) -> bool:
    return run(["test", "-x", folder]).returncode == 0


def _allow_search(folder: Path, uid: int) -> None:
    """Do what `setfacl -m u:UID:x` does; few machines have that program."""
    mode = folder.stat().st_mode
    owner, group, other = mode >> 6 & 7, mode >> 3 & 7, mode & 7
    entries = {(_OWNER, _NO_ID): owner, (_GROUP, _NO_ID): group, (_OTHER, _NO_ID): other}
    try:
        if _ACL in os.listxattr(folder):
            stored = _ACL_ENTRY.iter_unpack(os.getxattr(folder, _ACL).removeprefix(_ACL_HEADER))
            # With an ACL, the mode's group bits are the mask. Widening it must free nobody else.
            masked = {_OWNER: 7, _OTHER: 7}
            entries = {(tag, who): allowed & masked.get(tag, group) for tag, allowed, who in stored}
        entries |= {(_USER, uid): _SEARCH, (_MASK, _NO_ID): group | _SEARCH}
        packed = (_ACL_ENTRY.pack(tag, entries[tag, who], who) for tag, who in sorted(entries))
        os.setxattr(folder, _ACL, _ACL_HEADER + b"".join(packed))
    except OSError as error:
        raise SetupError(
            f"PostgreSQL runs as the {_NAME} account, which cannot enter {folder} "
            f"({error.strerror}). Put GVATLAS_HOME and GVATLAS_CACHE elsewhere."
        ) from None
