<?xml version="1.0" encoding="UTF-8"?>
<!--
  scanlock's executables use this unless you have a profile of your own. A 3D LiDAR's cloud is larger than Fast DDS's
  default buffers, and a best-effort subscription loses it whole. The sizes hold for UDP and for shared memory.
  Linux caps UDP's at net.core.rmem_max: sudo sysctl -w net.core.rmem_max=16777216
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="scanlock" is_default_profile="true">
    <rtps>
      <sendSocketBufferSize>4194304</sendSocketBufferSize>
      <listenSocketBufferSize>4194304</listenSocketBufferSize>
    </rtps>
  </participant>
</profiles>
