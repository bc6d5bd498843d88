<?xml version="1.0" encoding="UTF-8"?>
<!--
  scanlock's executables put this ahead of CYCLONEDDS_URI. A 3D LiDAR's cloud arrives as a burst of datagrams, and a
  best-effort subscription loses the whole cloud if the socket's buffer overflows.
  Linux caps the buffer at net.core.rmem_max: sudo sysctl -w net.core.rmem_max=16777216
-->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain id="any">
    <Internal>
      <SocketReceiveBufferSize max="16MiB"/>
    </Internal>
  </Domain>
</CycloneDDS>
